"""Verdicts on logged conversations: from a model that is called now, or through a batch file.

case  one conversation as it is put to the judge, with an id that follows from its content
"""
