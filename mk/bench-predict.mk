.PHONY: bench-predict

# PREDICT_FLAGS='--reuse --verbose' scores the recordings of the last run again.
bench-predict: all
	$(PYTHON) bench/predict.py $(BUILD)/buildstat $(PREDICT_FLAGS)
