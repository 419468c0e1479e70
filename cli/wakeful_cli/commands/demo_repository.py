"""Creates the demo's repository: a small shop with real tests, a backlog and a scripted coder."""

import json
import shlex
import sys
from pathlib import Path

from wakeful_cli.client.repository import run_git

_CART = '''\
"""A shopping cart. Prices are in cents."""


def total(items):
    return sum(price * quantity for price, quantity in items)
'''
_DISCOUNT = '''\
def discounted(cents, percent):
    """The price after a discount, rounded in the customer's favour."""
    return cents * (100 - percent) // 100


def half_price(cents):
    return discounted(cents, 50)
'''
_RECEIPT = """\
from shop.cart import total
from shop.discount import discounted


def receipt(items, percent=0):
    dollars, cents = divmod(discounted(total(items), percent), 100)
    return f"%s: ${dollars}.{cents%s}"
"""
_BACKLOG = """\
# Shop

- [ ] Take a percentage off a price
  Round in the customer's favour, and add a shortcut for half price.
  id: discount
- [ ] Print a receipt
  It shows the discounted total in dollars, such as $9.05.
  id: receipt
  after: discount
- [ ] Add sales tax
  id: tax
- [ ] Show the tax on the receipt
  id: tax-line
  after: tax
"""
_CODER = """\
#!/bin/sh
# A scripted coder. It stands in for a model: it copies files that were written beforehand.
answer=".scripted/$WAKEFUL_TASK_KEY"
echo "[scripted coder] $WAKEFUL_TASK_TITLE, round $WAKEFUL_ROUND."
if [ ! -d "$answer" ]; then
    echo "The task does not say which rate of tax applies, so I give up."
    exit 1
fi
round=$WAKEFUL_ROUND
[ -d "$answer/$round" ] || round=last
cp "$answer/$round/result.json" "$WAKEFUL_RESULT_FILE"
for file in "$answer/$round"/*.txt; do
    name=$(basename "$file" .txt)
    case $name in test_*) folder=tests ;; *) folder=shop ;; esac
    cp "$file" "$folder/$name.py"
    echo "Wrote $folder/$name.py"
done
"""


def _test_file(module: str, function: str, name: str, arguments: str, expected: str) -> str:
    return f"""\
import unittest

from shop.{module} import {function}


class Test(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual({function}({arguments}), {expected})
"""


def _answers() -> dict[str, str]:
    """Return the files that the scripted coder copies, in a folder for each task and round."""
    # No test calls `half_price`, and the coder answers the warning only with an explanation.
    discount = _DISCOUNT, _test_file("discount", "discounted", "rounds_down", "999, 10", "899")
    rounds = [
        ("discount", "1", discount, "Added discounted and half_price."),
        ("discount", "last", discount, "I left half_price untested: it only calls discounted."),
        # The first answer prints $9.5 for 905 cents, which its own test catches.
        ("receipt", "1", _receipt("Total", cents_format=""), "Added the receipt."),
        ("receipt", "2", _receipt("Total"), "The cents now have two digits."),
        ("receipt", "last", _receipt("To pay"), 'The receipt says "To pay", as you asked.'),
    ]
    files = {}
    for key, number, (code, test), summary in rounds:
        files[f".scripted/{key}/{number}/{key}.txt"] = code
        files[f".scripted/{key}/{number}/test_{key}.txt"] = test
        files[f".scripted/{key}/{number}/result.json"] = json.dumps({"summary": summary})
    return files


def _receipt(label: str, cents_format: str = ":02") -> tuple[str, str]:
    """Return the code of a receipt, and its test."""
    test = _test_file("receipt", "receipt", "pads_the_cents", "[(905, 1)]", f'"{label}: $9.05"')
    return _RECEIPT % (label, cents_format), test


def _settings_file() -> str:
    settings = {
        "coder_command": "sh .scripted/coder.sh",
        "setup": "none",
        "test": "sh test.sh",
        "mount": [str(Path(sys.base_prefix).resolve())],
    }
    return "".join(
        f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in settings.items()
    )


def create_sample(folder: Path) -> None:
    """Write the sample's files in the folder, and commit them to a new git repository."""
    # The interpreter that runs Wakeful is the one Python that is sure to be here.
    python = shlex.quote(str(Path(sys.executable).resolve()))
    files = {
        "test.sh": f"exec {python} -B -m unittest\n",
        "TODO.md": _BACKLOG,
        "wakeful.toml": _settings_file(),
        "shop/__init__.py": "",
        "shop/cart.py": _CART,
        "tests/__init__.py": "",
        "tests/test_cart.py": _test_file("cart", "total", "adds_up", "[(250, 2), (99, 1)]", "599"),
        ".scripted/coder.sh": _CODER,
        **_answers(),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    run_git(folder, "init", "--quiet", "--template=", "--initial-branch=main")
    run_git(folder, "add", "--all", "--force")
    run_git(folder, "commit", "--quiet", "--no-gpg-sign", "--message=Add the cart")
