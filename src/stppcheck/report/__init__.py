"""Views of results: offline HTML pages, the badge, and comparison tables."""

from stppcheck.report.evaluation import write_evaluation_page

__all__ = ["write_evaluation_page"]
