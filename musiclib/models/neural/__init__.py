"""The networks: the only code that touches TensorFlow."""
