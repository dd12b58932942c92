"""`kaoiro report`: figures for each agent, as terminal tables, JSON, CSV or an HTML page.

summary   the totals for each agent, the worst conversations, and the replies that precede drops
drop      a fall in attitude from one user turn to the next
words     what the page says, in English and in Japanese
"""
