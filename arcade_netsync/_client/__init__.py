"""The client: connects, predicts, reconciles and places sprites for drawing."""
