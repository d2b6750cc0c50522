"""The WebSocket, on which clients watch paths of the API and subscribe to events."""
