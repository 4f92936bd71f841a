"""The web app. It is rendered on the server, and each page calls the operations that the API does."""
