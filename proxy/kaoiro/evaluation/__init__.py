"""Many conversations: scoring logs, and judging agents by them.

scored      a logged conversation with the reading and the outcome of each of its turns
published   the outcome that the proxy recorded in its log, which scoring reuses
rescore     read a log's text again, in place of the recorded readings
summary     what a report says about each agent
drop        a fall in attitude from one user turn to the next
figure      one of the papers' measures for one agent, or what the log lacks for it
measure     a number for one conversation, which compare and correlate work on
unit        what a test counts: a user, or a conversation whose user is unknown
"""
