"""kaoiro reads how the users of a Japanese chatbot feel."""
