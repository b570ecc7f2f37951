from benchmarks.manuals import is_own_title, measure
from training.manuals import Manual, read_reference

PAGE = b"""<nav>Home</nav><main><p class="bar">Next</p><h1>Tides<a class="headerlink">link</a></h1>
<ul><li><a href="#neap">Neap</a></li></ul><p hidden>Unseen</p><h2 id="neap">Neap</h2>
<dl><dt>height()</dt><dd>Call <b>h</b>eight for metres.</dd></dl>
<pre>x = 1\ny = 2</pre><pre>x = 1\ny = 2</pre></main>"""
CODE = "```python\nx = 1\ny = 2\n```\n"
WHOLE = f"# Tides\n\n- Neap\n\n## Neap\n\nheight()\n\nCall height for metres.\n\n{CODE}\n{CODE}"


def loss_of(markdown):
    manual = Manual(name="tides", package="", folder="", container="//main", navigation="//*[@class='bar']")
    reference = read_reference(PAGE, manual)
    return measure(markdown, {"main_content": reference.text, **vars(reference)})


def test_a_whole_page_loses_nothing():
    loss = loss_of(WHOLE)
    assert loss.share == 0
    assert loss.parts == {"headings": 2, "terms": 1, "code_blocks": 2}
    assert not any(loss.lost_parts.values())


def test_navigation_and_hidden_text_count_as_added():
    assert loss_of(f"Home Next Unseen link\n{WHOLE}").added - loss_of(WHOLE).added == 4


def test_the_same_words_elsewhere_do_not_hide_a_loss():
    loss = loss_of(WHOLE.replace("## Neap\n", "").replace("height()\n", "").replace(CODE, "", 1))
    assert loss.lost_parts == {"headings": ["Neap"], "terms": ["height()"], "code_blocks": ["x = 1\ny = 2"]}
    assert loss.share == 6 / 16


def test_the_reference_follows_what_a_browser_shows():
    page = b"""<h1 style="clip: rect(0, 0, 0, 0)">Logo</h1>
    <span class="mlabel">inline</span><span class="mlabel">static</span>"""
    reference = read_reference(page, Manual(name="tides", package="", folder="", container="//body"))
    assert (reference.text, reference.headings) == ("inline\nstatic", [])


def test_markup_inside_a_code_block_is_text():
    code = "```python\nprint('<br>')\n```"
    truth = {"main_content": code, "headings": [], "terms": [], "code_blocks": [code]}
    loss = measure(f"````markdown\n{code}\n````", truth)
    assert (loss.share, loss.added, loss.lost_parts["code_blocks"]) == (0, 0, [])


def test_the_name_of_the_site_is_not_the_title_of_a_page():
    assert is_own_title("Overview", "55.1. Overview")
    assert not is_own_title("Django 3.2 documentation", "Django shortcut functions")
    assert not is_own_title(None, "Overview")
