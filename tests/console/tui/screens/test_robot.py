"""The behaviour tree pane."""


async def test_the_tree_view_shows_each_nodes_status(open_console):
    async with open_console((80, 24)) as console:
        await console.type("spot-1 go to B")
        await console.press("ctrl+y", "f7")
        await console.run(1)
        console.sees("Tree: spot-1", "✓ success   ├ connected", "▶ running   └ go to B")
