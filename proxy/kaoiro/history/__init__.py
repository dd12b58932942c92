"""Past conversations for people to read, in SQLite or PostgreSQL.

entry      one turn, verdict, staff action or deletion, with no more text than `text` allows
summary    what a conversation's entries come to: its state, its figures, its row in the list
need       the kind of an alarm that is still open, so that the conversation is waiting
tag        something to find a conversation by: a hashed name, an alarm's id, a reason or a cause
tally      the sums behind an agent's gauges, for one slice of time
stream     how replicas that share only a store pass entries to each other
"""
