"""GitLab's issues and merge requests, with their discussions."""

from fetchway.platforms.base import Api, Missing
from fetchway.platforms.code_hosts import threads
from fetchway.platforms.code_hosts.paging import gathered, record
from fetchway.platforms.code_hosts.project import Project, headed
from fetchway.platforms.code_hosts.threads import Comment
from fetchway.platforms.content import Article
from fetchway.platforms.fields import Field
from fetchway.results import Refused
from fetchway.rules.wording import counted

# Of the notes that GitLab writes itself, only these are a reviewer's word.
_VERDICTS = {
    "approved this merge request": "approved",
    "unapproved this merge request": "withdrew the approval",
    "requested changes": "requested changes",
}


async def read_thread(project: Project, number: str, is_merge_request: bool, api: Api) -> Article:
    kind, sign = ("merge request", "!") if is_merge_request else ("issue", "#")
    path = f"{kind.replace(' ', '_')}s/{number}"
    try:
        found = await record(api, f"{project.api_url}/{path}")
    except Missing:
        raise Missing(f"There is no {kind} {number}, or it is private.") from None
    author, date = found["author"]["username"].text, found["created_at"].date
    article = headed(found["title"].text or f"{sign}{number}", author, date)
    source, target = found["source_branch"].text, found["target_branch"].text
    article.line(
        f"{kind.capitalize()} {project.name}{sign}{number}",
        _state(found),
        "draft" if found["draft"] else "",
        threads.opened(date, author),
        source and target and f"{source} into {target}",
        threads.labelled(label.text or label["name"].text for label in found["labels"]),
    )
    if is_merge_request:
        article.line(f"Its diff is at {project.url}/-/{path}/diffs")
    comments, gap = await _discussions(api, f"{project.api_url}/{path}", found["user_notes_count"].number)
    article.line(gap)
    threads.add_body(article, found["description"].text)
    threads.add_comments(article, comments)
    return article


async def _discussions(api: Api, url: str, count: int | None) -> tuple[list[Comment], str]:
    """With a sentence if any are left out."""
    try:
        with threads.expecting_comments():
            listed, has_more = await gathered(api, f"{url}/discussions?per_page=100")
    except Refused as refused:
        if refused.refusal.status != 401 or api.has_token:
            raise
        gap = f"Its {counted(count, 'comment') or 'comments'} cannot be shown: GitLab asks for a token."
        return [], "" if count == 0 else gap
    comments, given = [], 0
    for discussion in listed:
        notes = [note for note in discussion["notes"] if not note["system"] or note["body"].text in _VERDICTS]
        given += sum(not note["system"] for note in notes)
        if notes:
            comments.append(_first(notes[0]))
            comments[-1].replies = [_comment(note, "replied") for note in notes[1:]]
    return comments, threads.gap(given, count, has_more=has_more)


def _first(note: Field) -> Comment:
    position = note["position"]
    path = position["new_path"].text or position["old_path"].text
    place = threads.on_line(path, position["new_line"].number or position["old_line"].number)
    return _comment(note, f"{place} (resolved)".strip() if note["resolved"] else place)


def _comment(note: Field, action: str) -> Comment:
    body = note["body"].text
    if note["system"]:
        action, body = _VERDICTS[body], ""
    anchors = [f"note_{note['id'].number}"]
    return Comment(note["author"]["username"].text, note["created_at"], body, anchors, action)


def _state(found: Field) -> str:
    state = found["state"].text
    return "open" if state == "opened" else f"{state} {found[f'{state}_at'].date}".strip()
