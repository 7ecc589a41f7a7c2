"""The default searcher."""

from dataclasses import dataclass

from mtp_study.search.searcher import Searcher
from mtp_study.search.similarity import SimilaritySearcher
from mtp_study.search.state import Search


@dataclass(kw_only=True, repr=False, eq=False)
class AutoSearcher(Searcher):
    """Cuts a hierarchy of the targets."""

    def run(self, search: Search) -> None:
        SimilaritySearcher().run(search)
