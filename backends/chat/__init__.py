"""Clients for chat models, behind the `ChatModel` protocol."""
