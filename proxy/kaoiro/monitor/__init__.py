"""Between the wire and `step`: which conversation is this, and what follows from this turn?

- A *scope* is an agent and a tenant. Conversations of different scopes never meet.
- A *record* is what the store keeps of a conversation: its state, and keyed hashes to find it by.
- A *fingerprint* is the keyed hash of a history that a stateless client resends.
- A *placement* says which record a turn belongs to, and whether the turn is new.
- A *verdict* tells the relay what to do with the request; its *ticket* files the agent's answer.
"""
