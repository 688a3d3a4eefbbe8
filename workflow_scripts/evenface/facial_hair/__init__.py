"""The facial-hair classifier: its attributes, training, evaluation and beard-area scores.

After Wu, Bezold, Bhatta and Bowyer, "Logical Consistency and Greater Descriptive Power for Facial
Hair Attribute Learning". docs/facial-hair.md has the methods.
"""
