"""Train the model and write it into the package, or print its cross-validated scores.

    python -m training DATA [--cross-validate]

DATA holds a checkout of each repository that docs/text-quality.md lists, under the repository's name.
"""

import argparse
import gc
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from crawlerproject.core.extract.text.choice import Choice, choose_main
from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.model.scorer import MODEL_FILE
from crawlerproject.core.extract.text.plain import write_plain
from training.corpora import training_pages
from training.examples import FOLDS, ReadPage, as_lessons, read
from training.fitting import Lesson, fit
from training.labels import tokens, word_f1

MIN_PAGES_SHOWN = 5
WCXB_KINDS = frozenset("article collection documentation forum listing product service".split())


def groups_of(page: ReadPage) -> list[str]:
    if page.source.kind in WCXB_KINDS:
        return [f"WCXB {page.source.kind}", "WCXB"]
    if page.language == "en" or page.genre != Genre.ARTICLE:
        return [page.source.kind]
    return [page.source.kind, "articles not in English", f"articles in {page.language}"]


def has_lost_replies(page: ReadPage, choice: Choice) -> bool:
    return any((page.shares[record.start : record.stop] > 0.5).any() for record in choice.comments)


def cross_validate(pages: list[ReadPage], lessons: list[Lesson]) -> None:
    scores, losses = defaultdict(list), []
    for fold in range(FOLDS):
        model = fit([lesson for page, lesson in zip(pages, lessons, strict=True) if page.fold != fold])
        for page in pages:
            if page.fold == fold and not page.source.unwanted:
                choice = choose_main(page.layout, page.declared, model)
                value = word_f1(tokens(write_plain(page.layout, choice.main)), tokens(page.source.text))
                for group in groups_of(page):
                    scores[group].append(value)
                if page.genre == Genre.THREAD:
                    losses.append(has_lost_replies(page, choice))
        print(f"Fold {fold + 1} of {FOLDS} is done.", flush=True)
    print("Pages, and mean and median word F1, on sites and languages that the model had not seen:")
    for group, values in sorted(scores.items()):
        if len(values) >= MIN_PAGES_SHOWN:
            print(f"{group:24} {len(values):5} {fmean(values):.3f} {median(values):.3f}")
    print(f"Of {len(losses)} threads, {sum(losses)} lose a reply to the comments.")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m training", description="Train the model behind text=main."
    )
    parser.add_argument("data", type=Path, help="the folder with the checkouts")
    parser.add_argument("--out", type=Path, default=MODEL_FILE)
    parser.add_argument("--cross-validate", action="store_true", help="print scores, and write no model")
    args = parser.parse_args()
    # Millions of small objects stay alive to the end, and the collector would walk them again and again.
    gc.disable()
    try:
        pages = [page for page in map(read, training_pages(args.data)) if page is not None]
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing: docs/text-quality.md lists the checkouts")
    lessons = as_lessons(pages)
    if args.cross_validate:
        cross_validate(pages, lessons)
    else:
        model = fit(lessons)
        with args.out.open("wb") as file:
            model.save(file)


if __name__ == "__main__":
    main()
