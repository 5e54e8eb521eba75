"""A theme park in which ten guests spend 200 ticks. README.md here gives its rules.

It follows micro-rct, by Sam Earle and others, after Chris Sawyer's RollerCoaster Tycoon, and shares no code with them.
"""
