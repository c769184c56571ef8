"""Auditing a trained model. Only `model` needs torch. (The name `wcst.audit` is the function's.)"""
