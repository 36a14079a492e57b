"""Which permission each route needs. `store.keys` gives each role's permissions."""

from store.errors import RefusedError
from store.keys import PERMISSIONS, Key, Permission, may

# By the routes' names. One that is not listed needs `read` if it is a GET, and otherwise `administer`.
_ROUTES: dict[Permission, tuple[str, ...]] = {
    "read_own": (
        *("get_job", "get_exam", "list_jobs", "search_jobs", "list_exams"),
        *("get_artifact", "get_spectrum", "evaluate_job", "describe_region", "list_analyses"),
        *("get_key", "keep_session", "sign_out", "list_sign_ins"),
    ),
    "send": ("create_job", "create_exam", "add_exam_images", "store_instances", "store_study_instances"),
    "read": ("search_exams", "search_patients"),
    "correct": (
        *("correct_exam", "correct_job", "rerun_job", "cancel_job", "cancel_exam", "update_follow_up"),
        *("create_comparison", "cancel_comparison", "create_pacs_import", "cancel_pacs_import", "retry_delivery"),
    ),
    "sign": ("create_review", "next_exam", "hold_exam", "release_exam", "pass_exam"),
    "audit": ("list_audit", "search_audit"),
    "export": ("export_patient",),
    "erase": (
        *("delete_patient", "delete_exam", "delete_job", "delete_photograph"),
        *("delete_comparison", "delete_pacs_import"),
    ),
}
_PERMISSION_OF = {route: permission for permission, routes in _ROUTES.items() for route in routes}


def permission_for(method: str, route: str) -> Permission:
    return _PERMISSION_OF.get(route, "read" if method == "GET" else "administer")


def require_role(key: Key, method: str, route: str) -> None:
    needed = permission_for(method, route)
    if not may(key, needed):
        roles = " or ".join(role for role, permissions in PERMISSIONS.items() if needed in permissions)
        raise RefusedError("forbidden", f"This needs the role {roles}, but the key's role is {key.role}.")
