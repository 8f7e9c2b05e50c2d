"""What the dashboard's pages show, and what its buttons do."""

from tests.pages import link_for, visit


def test_every_page_opens(world):
    world.taking_turns().start().break_account().expect_page()
    home = visit(link_for(world))
    line = home.follow("Example Dental")
    for screen in (
        home,
        line,
        line.follow("Open incident"),
        home.follow("Backlog"),
        line.follow("Mute"),
        line.follow("Bypass"),
    ):
        assert screen.status == 200
        print(screen.text)
