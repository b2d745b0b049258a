"""The bar chart of docs/performance.md."""

from html import escape
from pathlib import Path

_WIDTH, _LABELS, _ROW, _TOP = 720, 215, 30, 48


def write_chart(target: Path, title: str, seconds: dict[str, float]) -> None:
    height = _TOP + _ROW * len(seconds) + 10
    scale = (_WIDTH - _LABELS - 70) / max(seconds.values())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" role="img"'
        ' font-family="system-ui, sans-serif" font-size="14" fill="#1f2933">',
        f'<title>{escape(title)}</title><rect width="{_WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        f'<text x="16" y="28" font-weight="600">{escape(title)}</text>',
    ]
    for row, name in enumerate(sorted(seconds, key=seconds.__getitem__)):
        top, length = _TOP + row * _ROW, seconds[name] * scale
        colour = "#2563eb" if name.startswith("crawler") else "#9aa5b1"
        parts += [
            f'<text x="{_LABELS - 10}" y="{top + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{length:.1f}" height="20" rx="2" fill="{colour}"/>',
            f'<text x="{_LABELS + length + 8:.1f}" y="{top + 15}">{seconds[name]:.1f}</text>',
        ]
    target.write_text("\n".join([*parts, "</svg>\n"]))
