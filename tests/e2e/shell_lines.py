"""Builds command lines by nesting the rows of shell_constructs.py, with the quoting that each level needs."""

import re
import shutil
from dataclasses import dataclass

import shell_constructs as constructs
from conftest import SYSTEM_PATH

PLACEHOLDER = re.compile(r"@([a-z_]+)@")
BASH_ONLY = "bash: "


@dataclass(frozen=True)
class Script:
    text: str  # ends in a newline if nothing may follow on its last line
    runs: bool  # whether it is meant to run the stub
    shape: str  # "argv", "command" or "list": where it can stand without being wrapped
    needs_bash: bool
    rows: tuple  # what it was made from, innermost first


def installed(row):
    program = row.split()[0]
    return "@sh@" in program or program == "sudo" or shutil.which(program, path=SYSTEM_PATH)


CARRIERS = [row for row in constructs.CARRIERS if installed(row)]
LAYERS = {
    "grammar": constructs.GRAMMAR,
    "substitutions": constructs.SUBSTITUTIONS,
    "evaluations": constructs.EVALUATIONS,
    "carriers": CARRIERS,
    "shell carriers": constructs.SHELL_CARRIERS,
    "decoys": constructs.DECOYS,
    "distractions": constructs.DISTRACTIONS,
}
CORES = [constructs.CALLS, constructs.COMMANDS, constructs.MENTIONS]


def backslashed(text, special):
    return "".join("\\" + character if character in special else character for character in text)


def ansi_c_quoted(text, random):
    def spell(character):
        if character.isascii() and random.random() < 0.1:
            return random.choice([r"\x%02x", r"\%03o", r"\u%04x"]) % ord(character)
        return {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'"}.get(character, character)

    return "$'" + "".join(map(spell, text)) + "'"


POSIX_QUOTINGS = [
    lambda text: "'" + text.replace("'", r"'\''") + "'",
    lambda text: "'" + text.replace("'", "'\"'\"'") + "'",
    lambda text: '"' + backslashed(text, '\\"$`') + '"',
    lambda text: re.sub(r"[^\w\n]", r"\\\g<0>", text).replace("\n", "'\n'"),
]


class Layer:
    """Fills in one row around a script. Each placeholder is the method of that name."""

    def __init__(self, row, inner, random):
        self.inner, self.random = inner, random
        self.template = row.removeprefix(BASH_ONLY)
        self.needs_bash = row.startswith(BASH_ONLY)
        # The script's dialect stops mattering once it is a string for another shell, or only text.
        self.sealed = "@sh@" in row or row in constructs.DECOYS or (row in CARRIERS and "@word@" in row)
        self.depth = len(inner.rows)

    def fill(self):
        text = PLACEHOLDER.sub(lambda match: getattr(self, match[1])(), self.template)
        return text, self.needs_bash or (self.inner.needs_bash and not self.sealed)

    def quote(self, text):
        if self.random.random() < 0.15:
            self.needs_bash = True
            return ansi_c_quoted(text, self.random)
        cut = self.random.randrange(len(text)) if self.random.random() < 0.3 else 0
        return "".join(self.random.choice(POSIX_QUOTINGS)(piece) for piece in (text[:cut], text[cut:]) if piece)

    def script(self):
        return self.inner.text

    def lines(self):
        return self.inner.text.removesuffix("\n") + "\n"

    def list(self):
        ending = "" if self.inner.text.endswith("\n") else self.random.choice([";", " ;", "\n"])
        return self.inner.text + ending

    def command(self):
        if self.inner.shape != "list":
            return self.inner.text
        return self.random.choice(["{ %s }" % self.list(), "( %s )" % self.inner.text])

    def argv(self):
        if self.inner.shape != "argv":
            self.sealed = True
            return f"{self.sh()} -c {self.word()}"
        self.needs_bash |= self.inner.needs_bash
        return self.inner.text

    def word(self):
        return self.quote(self.random.choice([self.inner.text, self.inner.text.removesuffix("\n")]))

    def echo(self):
        self.needs_bash |= "\\" in self.inner.text
        return self.word()

    def echo_e(self):
        return self.quote(backslashed(self.inner.text, "\\"))

    def format(self):
        return self.quote(backslashed(self.inner.text, "\\").replace("%", "%%").replace("\n", r"\n"))

    def ticks(self):
        return backslashed(self.inner.text, "\\`$")

    def qticks(self):
        return backslashed(self.inner.text, '\\`$"')

    def escaped(self):
        return backslashed(self.lines(), "\\`$")

    def tabbed(self):
        return "".join("\t" + line for line in self.lines().splitlines(keepends=True))

    def comment(self):
        return "".join("# " + line for line in self.lines().splitlines(keepends=True))

    def sh(self):
        return "bash" if self.inner.needs_bash else self.random.choice(["sh", "bash", "dash"])

    def end(self):
        return f"END{self.depth}"

    def f(self):
        return f"f{self.depth}"


def core(row):
    shape = "argv" if row in constructs.CALLS else "command" if row in constructs.COMMANDS else "list"
    text = row.removeprefix(BASH_ONLY).replace("@end@", "END")
    return Script(text, row not in constructs.MENTIONS, shape, row.startswith(BASH_ONLY), (row,))


def wrap(row, inner, random):
    text, needs_bash = Layer(row, inner, random).fill()
    runs = inner.runs and row not in constructs.DECOYS
    return Script(text, runs, "argv" if row in CARRIERS else "list", needs_bash, (*inner.rows, row))


def rewrites_arguments(row):
    """find and xargs take `;` and `{}` for themselves, so one cannot carry another."""
    return any(mark in row for mark in ("-exec", "{}", "xargs -i"))


def can_wrap(row, inner):
    if rewrites_arguments(row) and any(map(rewrites_arguments, inner.rows)):
        return False
    return "<<-" not in row or "\t" not in inner.text  # <<- would strip the script's own tabs


def nested(random, depth):
    """A line of that many layers, and now and then a distraction between them. About half run the stub."""
    script = core(random.choice(random.choices(CORES, weights=[6, 2, 2])[0]))
    for _ in range(depth):
        if random.random() < 0.2:
            script = wrap(random.choice(constructs.DISTRACTIONS), script, random)
        table = random.choices(list(LAYERS.values()), weights=[4, 4, 4, 4, 1, 3, 0])[0]
        script = wrap(random.choice([row for row in table if can_wrap(row, script)]), script, random)
    return script


TOKEN = re.compile(r"\w+|[;&|<>]+|\$[({\[]*|\s|.")
SPARE_TOKENS = r"""
    ; ;; ;& & && | |& || ! ( ) (( )) { } [[ ]] [ ] < > >> << <<- <<< <& >& &> >| <> 2 - # \ ' " $ $( $(( ${ $[ $' <( @( =
    =( =~ += , .. * x x=1 x() if then elif else fi for in do done while until case esac select function time -p coproc
""".split() + [" ", "\n", "\\\n"]


# Where bash finds mistakes only when it gets there, so that `bash -n` says nothing about them.
CHECKED_LATE = re.compile(r"`|\(\(|[@*?+!]\(|=~.*\(|\$\{[\s|\\]|'\$\(|<<-?END|-c ", re.DOTALL)


def mutated(random):
    """A line with a slip or two, which bash may or may not accept. It is never run."""
    tables = [constructs.GRAMMAR, constructs.GRAMMAR, constructs.SUBSTITUTIONS, constructs.DISTRACTIONS]
    script = core(random.choice(["zap now", "A=1 zap 'a' \"b\" >c", "bash: a=(b c)", "bash: [[ a = b ]]"]))
    for _ in range(random.randint(1, 2)):
        script = wrap(random.choice(random.choice(tables)), script, random)

    tokens = TOKEN.findall(script.text)
    for _ in range(random.randint(1, 2)):
        at = random.randrange(len(tokens))
        spare = random.choice(SPARE_TOKENS)
        tokens[at : at + random.randint(0, 1)] = random.choice([[], [spare], [" ", spare, " "]])
    line = "".join(tokens)
    return mutated(random) if CHECKED_LATE.search(line) or CHECKED_LATE.search(script.text) else line
