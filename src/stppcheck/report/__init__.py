"""Views of results: offline HTML pages, their pictures, and the badge."""

from stppcheck.report.evaluation import write_evaluation_page

__all__ = ["write_evaluation_page"]
