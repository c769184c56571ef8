"""Names as the reader of a figure or a report sees them."""

_ARCHITECTURES = {"ffnet": "FFnet", "resnet20": "ResNet20", "vit": "ViT"}


def architecture_title(name: str) -> str:
    return _ARCHITECTURES.get(name, name)


def counted(count: int, thing: str) -> str:
    """As in "1 seed" and "3 seeds"."""
    return f"{count} {thing}" if count == 1 else f"{count} {thing}s"


def shortened(name: object, most: int = 28) -> str:
    text, half = " ".join(str(name).split()), most // 2
    return text if len(text) <= most else f"{text[: half - 1]}…{text[-half:]}"
