"""Where staff work conversations: the public routes under /api/, and what they do.

case       one conversation as the desk knows it, from the store, the history or both
takeover   staff answer in the agent's place, until they hand back or stop attending
outbox     the staff's messages that have not reached the user yet
courier    the background task that pushes those, and ends takeovers that nobody attends
"""
