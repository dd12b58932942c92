"""The optional second tier: a language model that reads whole conversations.

transcript  the turns of one conversation that the judge is shown, within a bounded size
prompt      the request that asks for a verdict; live and batch requests are the same
verdict     the model's answer, once it has been checked
allowance   the caps on calls and tokens, and the share of conversations that are judged

prompt.py and answer.py are pure. client.py makes one call, and worker.py decides when to.
"""
