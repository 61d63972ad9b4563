"""The JSON API. Its endpoints' docstrings are shown on its page."""

from fastapi import APIRouter

from samecar.web.api import records, search

router = APIRouter()
router.include_router(search.router)
router.include_router(records.router)
