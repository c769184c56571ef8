"""The shortcuts of a model that is trained already. (The name `wcst.audit` is the function's.)"""
