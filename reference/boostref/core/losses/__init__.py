"""Loss functions. base.py lists what a booster needs from one."""
