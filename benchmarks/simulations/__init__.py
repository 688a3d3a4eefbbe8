"""Studies of simulated people, whose true rates are known: how often is the audit right?"""
