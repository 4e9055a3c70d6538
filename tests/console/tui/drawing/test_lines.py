from console.tui.drawing.lines import name_column


def test_a_place_that_is_cut_keeps_the_number_that_tells_it_from_its_neighbours():
    cut = [name_column(name, 10) for name in ("Goods in south 01", "Dock 2", "Sterile services", "Long ward 9C")]
    assert cut == ["Goods i…01", "Dock 2    ", "Sterile s…", "Long wa…9C"]
