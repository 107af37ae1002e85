"""Small generated projects."""
