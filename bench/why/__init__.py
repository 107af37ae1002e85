"""Whether `buildstat why` finds the causes that were planted in tiny builds."""
