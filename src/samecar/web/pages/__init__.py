"""The pages that people see. Each has an address, so Back and bookmarks work."""

from fastapi import APIRouter

from samecar.web.pages import access, browse, frames, journeys, search, traffic

router = APIRouter(include_in_schema=False)
for module in (access, browse, frames, journeys, search, traffic):
    router.include_router(module.router)
