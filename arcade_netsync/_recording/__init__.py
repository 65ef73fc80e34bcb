"""Match recordings: the file format, and playing one back."""
