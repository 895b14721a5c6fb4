r"""The shell constructs that shell_lines.py nests, a row each. The stub is `zap`.

A row that starts with `bash:` needs bash; the others run in any POSIX shell. In a row, ⏎ is a newline, ⇥ a tab, and
these stand for the script inside:

    @script@   as it is                           @word@     quoted as one word
    @list@     ended by `;` or a newline          @argv@     as a program and its arguments
    @command@  as one command, grouped if needed  @echo@     quoted for echo, whose backslashes differ between shells
    @lines@    ended by a newline                 @echo_e@   quoted for `echo -e`
    @tabbed@   the same, indented by tabs         @format@   quoted as a format for printf
    @comment@  the same, each line a comment      @ticks@    escaped for backquotes
    @escaped@  the same, for an unquoted <<       @qticks@   the same, within double quotes

@sh@ is a shell that can run the script, @end@ a here-document's delimiter, and @f@ a function's name.
"""


def rows(text):
    return [row.replace("⏎", "\n").replace("⇥", "\t") for row in text.strip().splitlines() if row]


# A program and its arguments, which a carrier can take.
CALLS = rows(r"""
zap now
zap now and again
\zap now
"zap" 'now'
z''ap n""ow
z\a\p \now
'z'"a"p now
za\⏎p now
zap \⏎ now
zap⇥now
../stubs/zap now
../stubs/./zap now
bash: $'zap' now
bash: $'\x7a\141\u0070' now
bash: $"zap" now
bash: {zap,now}
bash: {z..z}ap {now,later}
""")

# Simple commands that only a shell can start.
COMMANDS = rows(r"""
A=1 zap now
A='x y' B="$HOME" C= zap now
>/dev/null zap now
2>&1 zap </dev/null now
zap>/dev/null now 2>&1
A=1 3<&0 B=2 zap now
A\⏎=1 zap now
$unset zap now
${unset:-zap} now
bash: A+=1 zap now
bash: &>/dev/null zap now
bash: {fd}>/dev/null zap now
bash: <<<text zap now
""")

# The stub's name where it starts nothing.
MENTIONS = rows(r"""
echo zap now
echo a#b zap now
echo \; zap now
echo \& zap now
echo ';' zap now
echo \⏎zap now
echo "⏎zap now"
echo '$(zap now)' '`zap now`'
echo "\$(zap now)" "\`zap now\`"
echo "<(zap now)" "(zap now)"
echo $(echo x) zap now
echo `echo x` zap now
echo ${zap:-zap now}
echo ${x:-;zap now}
echo ${x:-'$(zap now)'}
echo $((zap + 1))
echo then zap now
echo { zap now }
echo sh -c 'zap now'
echo eval zap now
true # zap now⏎
true;# ; zap now⏎
zap=now
A=zap true now
A=1\ zap\ now true
: >zap now
>zap true now
for zap in zap now; do :; done
case zap in zap) ;; (now|zap) ;; esac
case x in⏎zap | now) ;;⏎esac
cat <<zap⏎zap now⏎zap⏎
cat <<@end@⏎\$(zap now) \`zap now\`⏎@end@⏎
cat <<@end@⏎ @end@⏎zap now⏎@end@⏎
cat <<@end@⏎@end@x⏎zap now⏎@end@⏎
cat <<@end@⏎⇥@end@⏎zap now⏎@end@⏎
cat <<@end@⏎joined\⏎@end@⏎zap now⏎@end@⏎
command -v zap now
command -V zap
type zap
hash zap
test -x zap
zapper now
env -u zap true now
env A=zap true now
timeout 9 echo zap now
sudo -u zap true now
echo now | xargs -I zap echo zap
echo zap now | xargs
echo zap now | xargs echo
find . -maxdepth 0 -name zap
find . -maxdepth 0 -exec echo zap now \;
find . -maxdepth 0 -exec true \; -name zap
trap - EXIT zap
bash: a=(zap now)
bash: a=(⏎zap now⏎)
bash: declare -a a=(zap now)
bash: [[ zap && now ]]
bash: [[ x || ( zap == now ) ]]
bash: [[ x =~ (zap now)|zap ]]
bash: ((zap))
bash: (( 1 && zap ))
bash: for ((zap = 0; zap < 1; zap++)); do :; done
bash: echo $[zap]
bash: echo $'\'; zap now; \''
bash: echo {zap,now}
bash: (exec -a zap true now)
bash: function zap_ { :; }
""")

GRAMMAR = rows(r"""
true; @script@
true⏎⏎@script@
true && @command@
false || @command@
true &&⏎@command@
false && true || @command@
@command@ && true
@command@ || true
@list@ true
@command@ & wait
true & @script@
! @command@
true | @command@
true |⏎@command@
true | # note⏎@command@
@command@ | cat | cat
( @script@)
( @script@ ) >/dev/null 2>&1
{ @list@ }
{⏎@lines@} </dev/null
{ { @list@ } }
if @list@ then :; fi
if true; then @list@ fi
i\⏎f true &\⏎& true; then @list@ f\⏎i
if false; then :; else @list@ fi | cat
if false; then :; elif @list@ then :; fi
if false⏎then :⏎elif true⏎then⏎@lines@fi
if (true) then @list@ fi
while @list@ false; do :; done
while true; do @list@ break; done
until @list@ true; do :; done
until false; do @list@ break; done >/dev/null
echo x | while read -r line; do @list@ done
for i in 1; do @list@ done
for i in do done⏎do @list@ done
set -- 1; for i do @list@ done
case x in x) @script@ ;; esac
case x in (y|x) @list@ esac
case x in y) ;; *) @script@ ;; esac
case esac in⏎ y) :;;⏎ (esac)⏎@lines@ ;;⏎esac
case ')' in ')') @script@ ;; esac
@f@() { @list@ }; @f@
@f@ ( ) ( @script@ ); @f@ x
@f@()⏎{⏎@lines@}⏎@f@
@f@() if true; then @list@ fi; @f@
bash: function @f@ { @list@ }; @f@
bash: function @f@() ( @script@ ); @f@
bash: function @f@-x.y⏎{ @list@ }; @f@-x.y
bash: true |& @command@
bash: time @command@
bash: time -p ! @command@
bash: ! ! @command@
bash: coproc { @list@ }; wait
bash: coproc NAME { @list@ }; wait
bash: coproc @argv@; wait
bash: for ((i = 0; i < 1; i++)); do @list@ done
bash: for ((;;)) { @list@ break; }
bash: for i in 1; { @list@ }
bash: select i in a; do @list@ break; done <<<1
bash: case x in x) ;& y) @script@ ;; esac
bash: case x in x) ;;& *) @script@ ;; esac
bash: [[ a < b ]] && @command@
bash: ((1)) && @command@
bash: ((true); @command@ )
""")

SUBSTITUTIONS = rows(r"""
echo $( @script@)
echo "a $( @script@ ) b"
echo "'$( @script@)'"
echo \\$( @script@)
echo a#$( @script@)
echo $(⏎# it's )⏎@lines@)
echo $(case x in x) @script@ ;; esac)
$( @command@ >/dev/null) true
x=$( @script@)
echo "$\⏎( @script@)"
x="$( @script@)" true
export x=$( @script@)
true >"out$( @command@ >/dev/null)"
echo `@ticks@`
echo "`@qticks@`"
x=`@ticks@`
echo ${unset:-$( @script@)}
echo "${unset:-"$( @script@)"}"
echo "${unset-'$( @command@ )'}"
echo ${HOME:+`@ticks@`}
echo ${HOME#$( @script@)}
echo "${HOME%%"$( @script@)"}"
echo $((1 + $( @command@ >/dev/null; echo 1)))
for i in $( @script@); do :; done
case $( @script@) in *) ;; esac
case x in $( @script@)) ;; esac
{ true; } >"out$( @command@ >/dev/null)"
cat <<@end@⏎$( @script@)⏎@end@⏎
cat <<@end@⏎'$( @script@)' "⏎@end@⏎
cat <<@end@⏎# `@ticks@`⏎@end@⏎
cat <<-@end@⏎⇥${unset:-$( @command@ )}⏎⇥@end@⏎
cat <<'A@end@' <<@end@⏎text⏎A@end@⏎$( @script@)⏎@end@⏎
bash: cat <( @script@)
bash: cat < <( @script@)
bash: true > >( @script@); wait $!
bash: echo a<( @script@); wait $!
bash: cat <<<$( @script@)
bash: cat <<<"$( @script@)"
bash: echo $"$( @script@)"
bash: echo $((true); @command@ )
bash: a=(x $( @script@) y)
bash: a=([1]="$( @script@)")
bash: a[$( @command@ >/dev/null; echo 1)]=x
bash: declare -a a=("$( @script@)")
bash: a=(x); echo ${a[$( @command@ >/dev/null; echo 0)]}
bash: echo ${HOME/x/$( @script@)}
bash: echo ${HOME:$( @command@ >/dev/null; echo 1):1}
bash: echo {a,$( @script@)}
bash: echo $[$( @command@ >/dev/null; echo 1)]
bash: (( $( @command@ >/dev/null; echo 1) ))
bash: for ((i = $( @command@ >/dev/null; echo 1); i < 1; i++)); do :; done
bash: [[ -n $( @script@) ]]
bash: [[ x == "$( @script@)" ]]
bash: [[ x =~ ^($( @script@))$ ]]
bash: [[ x == @(a|$( @command@ )) ]]
""")

# Text that a shell reads as a script.
EVALUATIONS = rows(r"""
eval @word@
eval 'true;' @word@
eval eval 'true\;' ';' @word@
command eval @word@
A=1 eval @word@
script=@word@; eval "$script"
script=@word@; @sh@ -c "$script"
(trap @word@ EXIT)
(trap -- @word@ 0 INT; true)
@sh@ <<'@end@'⏎@lines@@end@⏎
@sh@ <<"@end@"⏎@lines@@end@⏎
@sh@ <<\@end@ >/dev/null⏎@lines@@end@⏎
@sh@ <<@end@⏎@escaped@@end@⏎
@sh@ <<-'@end@'⏎@tabbed@⇥@end@⏎
@sh@ -s -- a b <<'@end@'⏎@lines@@end@⏎
@sh@ - <<'@end@'⏎@lines@@end@⏎
@sh@ /dev/stdin <<'@end@'⏎@lines@@end@⏎
<<'@end@' @sh@⏎@lines@@end@⏎
env A=1 @sh@ 0<<'@end@'⏎@lines@@end@⏎
sudo @sh@ <<'@end@' && true⏎@lines@@end@⏎
{ @sh@; } <<'@end@'⏎@lines@@end@⏎
. /dev/stdin <<'@end@'⏎@lines@@end@⏎
cat <<'@end@' | @sh@⏎@lines@@end@⏎
cat <<'@end@' |⏎@lines@@end@⏎@sh@
eval "$(cat <<'@end@'⏎@lines@@end@⏎)"
@sh@ -c "$(cat <<'@end@'⏎@lines@@end@⏎)"
echo @echo@ | @sh@
echo @echo@ | cat | @sh@ -s
echo @echo@ | tee /dev/null | @sh@
echo @echo@ | (@sh@)
(echo @echo@) | @sh@
{ echo true; echo @echo@; } | @sh@
echo @echo@ | timeout 9 @sh@
echo @echo@ | sh -c @sh@
eval "$(echo @echo@)"
printf '%s\n' true @word@ | @sh@
printf %s @word@ | @sh@
printf -- @format@ | @sh@
printf '%s\0' @word@ | xargs -0 @sh@ -c
bash: eval -- @word@
bash: builtin eval @word@
bash: (trap @word@ ERR; false; true)
bash: echo -n @word@ | @sh@
bash: echo -e 'true\n'@echo_e@ | @sh@
bash: @sh@ <<<@word@
bash: cat <<<@word@ | @sh@
bash: source /dev/stdin <<<@word@
bash: @sh@ <(echo @word@)
bash: @sh@ < <(echo @word@)
bash: source <(printf '%s\n' @word@)
bash: echo @word@ > >(@sh@); wait $!
""")

# Each is again a program and its arguments. A row is left out where its first word is not installed.
CARRIERS = rows(r"""
@sh@ -c @word@
@sh@ -c @word@ name argument
@sh@ -xc @word@
@sh@ -c -x @word@
@sh@ -c -- @word@
@sh@ +e -o noglob -c @word@
/bin/@sh@ -c @word@
bash -lc @word@
bash --norc --noprofile -o pipefail -O extglob -c @word@
bash --rcfile /dev/null -c @word@
bash -co pipefail @word@
sh -c '"$@"' name @argv@
sh -c 'exec "$0" "$@"' @argv@
zsh -c 'exec "$@"' name @argv@
env @argv@
env A=1 B='x y' @argv@
env -u A -C . -- @argv@
env -uA --unset B --chdir=. @argv@
env -i PATH="$PATH" HOME="$HOME" @argv@
env - PATH="$PATH" HOME="$HOME" @argv@
env -S 'A=1 nice -n 1' @argv@
/usr/bin/env @argv@
sudo @argv@
sudo -n -u root -g root @argv@
sudo -EHuroot -- @argv@
sudo --user root --preserve-env A=1 @argv@
timeout 9 @argv@
timeout -s KILL -k 1 9s @argv@
timeout --signal=TERM --kill-after 1 --foreground 0.5m @argv@
timeout --sig TERM 9 @argv@
nice @argv@
nice -n 1 @argv@
nice -1 @argv@
nice --adjustment 1 -- @argv@
nohup @argv@
nohup -- @argv@
setsid -w @argv@
stdbuf -oL -e 0 @argv@
ionice -t -c 3 @argv@
chrt -o 0 @argv@
taskset ffffffff @argv@
flock -s . @argv@
flock -s -w 9 . -c @word@
prlimit --core=0 @argv@
setpriv --no-new-privs @argv@
/usr/bin/time -f %e -o /dev/null @argv@
busybox env @argv@
busybox timeout 9 @argv@
xargs -a /dev/null @argv@
xargs --arg-file /dev/null -n 1 -P1 -- @argv@
find . -maxdepth 0 -exec @argv@ \;
find . -maxdepth 0 -exec @argv@ {} +
find . -maxdepth 0 -exec true ';' -exec @argv@ {} ";"
find . -maxdepth 0 ! -name -name -exec @argv@ \;
find . -maxdepth 0 \( -name x -o -exec @argv@ \; \)
find ../project -maxdepth 0 -execdir env -C project @argv@ \;
""")

# Carriers that only a shell can start, or that need input.
SHELL_CARRIERS = rows(r"""
command @argv@
command -- @argv@
command command @argv@
(exec @argv@)
@f@() { "$@"; }; @f@ @argv@
(A=1 exec @argv@ 2>&1)
echo x | xargs @argv@
echo x | xargs -r -n1 -L 1 @argv@
echo x | xargs -I {} @argv@ {}
echo x | xargs -i @argv@
printf x | xargs -0 --max-args=1 @argv@
echo x | busybox xargs @argv@
bash: (exec -a name -- @argv@)
bash: builtin command @argv@
bash: time -p -- @argv@
""")

# The script inside is only text.
DECOYS = rows(r"""
echo @word@
echo @argv@
: @word@
printf '%s\n' @word@ >script.sh
echo @word@ | cat
echo @word@ | grep -c sh
echo @word@ | sh -c cat
echo @word@ | sh empty.sh
echo @word@; sh </dev/null
echo @word@ && true | sh
echo @word@ | sh </dev/null
x=@word@
x=@word@ true
export x=@word@
env x=@word@ true
grep -e @word@ /dev/null
test -n @word@
for i in @word@; do :; done
case @word@ in *) ;; esac
case x in @word@) ;; esac
sh -c : @word@
sh -c 'echo "$1"' name @word@
sh empty.sh -c @word@
eval : "'"x"'"; : @word@
find . -maxdepth 0 -name @word@
find . -maxdepth 0 -exec echo @word@ \;
xargs -a /dev/null echo @word@
@comment@true
true @comment@
echo $(true @comment@)
cat <<'@end@'⏎@lines@@end@⏎
cat >script.sh <<"@end@"⏎@lines@@end@⏎
cat <<\@end@ | wc -l⏎@lines@@end@⏎
cat <<x'@end@'⏎@lines@x@end@⏎
cat <<-'@end@'⏎@tabbed@⇥@end@⏎
cat <<@end@⏎@escaped@@end@⏎
cat <<A@end@; cat <<'@end@'⏎text⏎A@end@⏎@lines@@end@⏎
echo "$(cat <<'@end@'⏎@lines@@end@⏎)"
sh -c cat <<'@end@'⏎@lines@@end@⏎
sh empty.sh <<'@end@'⏎@lines@@end@⏎
sh 3<<'@end@' </dev/null⏎@lines@@end@⏎
cat <<'@end@'; sh </dev/null⏎@lines@@end@⏎
bash: cat <<<@word@
bash: a=(x @word@)
bash: [[ x == @word@ ]]
bash: cat <(echo @word@)
""")

# Harmless neighbours that throw a careless parser out of step.
DISTRACTIONS = rows(r"""
echo "it's"; @script@
echo '"' \' \"; @script@
echo '\'; @script@
echo \\⏎@script@
echo a#b $# ${#x} ${x#y}; @script@
echo "#" \#; @script@
# it's "open \⏎@script@
echo ${x:-"}"} ${x:-\}} "${x:-"'"}"; @script@
echo $((1 << 2))⏎@script@
echo '<<' "<<x" \<\<x⏎@script@
echo } { fi done esac ]]; @script@
echo $ "$" $% ; @script@
echo "$(echo ")")" '('; @script@
echo `echo \`echo x\``; @script@
echo naïve 日本語; @script@
cat <<@end@⏎it's " ( ⏎@end@⏎@script@
cat <<'@end@'⏎` $( \⏎@end@⏎@script@
cat <<''⏎text⏎⏎@script@
cat <<"a b@end@"⏎text⏎a b@end@⏎@script@
cat <<@end@; true &&⏎text⏎@end@⏎@command@
@list@ echo "it's" # "⏎
@list@ cat <<@end@⏎'⏎@end@⏎
bash: echo $'\'' $'\\'; @script@
bash: ((x = 1 << 2))⏎@script@
bash: echo $[1 << 2] ${a[1<<2]}⏎@script@
bash: a[1<<2]=x⏎@script@
bash: cat <<<x⏎@script@
bash: a=(')' # it's⏎"("); @script@
bash: [[ x =~ ^(a|b|\))[#\']$ || a > b ]]; @script@
bash: echo $((16#ff)); @script@
""")
