"""Why the desk does not do what it was asked."""

from kaoiro.staff import Obstacle

OBSTACLES = {
    Obstacle.NOT_ACTING: "kaoiro only observes; start it with --act",
    Obstacle.DEMANDS_FORMAT: "the app demands JSON or another layout, and cannot show plain text",
    Obstacle.NO_REPLY_TEMPLATE: "this custom protocol needs reply_template",
    Obstacle.NO_LINE_TOKEN: "LINE needs line_channel_token and line_channel_secret",
    Obstacle.POLLING: "the user's Socket.IO client uses long polling, and not a WebSocket",
    Obstacle.RESPONSES_SOCKET: "the Responses API over a WebSocket takes no answer but the agent's",
    Obstacle.NO_ROUTE: "no route has this conversation's agent any more",
    Obstacle.CONTINUED: "the user has gone on in a newer conversation",
    Obstacle.LOOKALIKE: "another user has sent the same messages; the app should send an id",
}


class DeskError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def not_found(what: str) -> DeskError:
    return DeskError(404, "not_found", f"there is no such {what}; it may have expired")


def blocked(obstacle: Obstacle) -> DeskError:
    return DeskError(409, obstacle, OBSTACLES[obstacle])
