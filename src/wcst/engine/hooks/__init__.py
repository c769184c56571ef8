"""Where the engine is joined to Snakemake. No other package touches its jobs or changes its workings.

`study.open_study` is the way in, and `patches.py` lists every method of Snakemake's that is replaced.
"""
