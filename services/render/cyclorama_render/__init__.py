"""The OpenGL renderer, and the service that draws one wall with it."""
