# Pretrained weights, and the files that describe a model on the Hugging Face hub.
from wcst.engine.rules.files import ENVIRONMENT
from wcst.engine.rules.published import published_models, publishing_params
from wcst.engine.rules.wildcards import one_of


rule fetch_published:
    """On the submitting host, since compute nodes often have no network."""
    output:
        published=study.folder / "published/{model}.safetensors",
    log:
        study.folder / "logs/fetch_published/{model}.log",
    wildcard_constraints:
        model=one_of(published_models(study)),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **publishing_params(study),
    script:
        "../workflow/scripts/fetch_published.py"
