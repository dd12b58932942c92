"""The live page on the admin port, and the recent history that it reads.

entry      one turn as the history keeps it, after the privacy setting
head       the few figures by which a conversation is ranked and evicted; it holds no text
need       an alarm that is still open, so that the conversation needs a person
tally      the sums behind an agent's gauges, for one slice of time
shelf      where entries, heads and tallies lie: this process's memory, or the shared store
history    the sink that takes observations and carries them to a shelf in the background
"""
