"""The traffic report: a whole page for a file, or its body for the web app."""

from samecar.report.traffic.page import STYLESHEET, render_body, render_page

__all__ = ["STYLESHEET", "render_body", "render_page"]
