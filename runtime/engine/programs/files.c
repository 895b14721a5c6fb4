/* Programs that work on files. One that is not listed is taken to read each of its operands. */
#include "engine/programs/programs.h"

const struct program programs_on_files[] = {
    {.names = "rm grm", "r|R|recursive f|force d|dir v|verbose help:q version:q", "d*", .role = ROLE_RM},
    {.names = "rmdir unlink srm wipe trash trash-put rimraf del-cli", "r|R|recursive f|force help:q version:q", "d*"},
    {.names = "shred", "n|iterations= s|size= random-source= u|remove? help:q version:q", "d*"},
    {.names = "mv", "t|target-directory=:t S|suffix= f|force help:q version:q", "m*t"},
    {.names = "cp", "t|target-directory=:t S|suffix= r|R|recursive a|archive f|force help:q version:q", "r*t"},
    {.names = "install", "t|target-directory=:t m|mode= o|owner= g|group= S|suffix= d|directory:q", "r*t"},
    {.names = "ln", "t|target-directory=:t S|suffix= s|symbolic f|force", "r*t"},
    {.names = "rsync",
     "e|rsh= f|filter= exclude= include= exclude-from= include-from= files-from= rsync-path= chmod= chown= port= "
     "bwlimit= link-dest= password-file= n|dry-run:q list-only:q r|recursive a|archive remove-source-files:v "
     "delete|del|delete-before|delete-during|delete-delay|delete-after|delete-excluded:x",
     "r*t",
     .flags = REMOTE_PATHS},
    {.names = "scp", "i= P= o= F= J= c= l= S=", "r*t", .flags = REMOTE_PATHS},
    {.names = "dd gdd dcfldd dc3dd", "if=:r of=:w", "", .flags = KEYED},
    {.names = "ddrescue", "b= c= i= o= s= r=", "rww"},
    {.names = "tee sponge", "a|append", "w*", .role = ROLE_TEE},
    {.names = "touch", "d|date= r|reference= t=", "w*"},
    {.names = "truncate", "s|size= r|reference=", "w*"},
    {.names = "fallocate", "l|length= o|offset=", "w*"},
    {.names = "vi vim nvim nano emacs ed ex sudoedit", "c= cmd= u= S=", "w*"},
    {.names = "patch", "i|input=:r o|output=:w d|directory=:d p|strip= dry-run:q", "wr"},
    {.names = "tar gtar bsdtar",
     "f|file= C|directory= T|files-from=:r X|exclude-from= exclude= I|use-compress-program= b= H|format= g= N= "
     "strip-components= transform= c|create r|append u|update x|extract|get t|list remove-files",
     "",
     .role = ROLE_TAR},
    {.names = "zip", "x|exclude= i|include= P|password= r|recurse-paths m|move:v", "wr*"},
    {.names = "unzip", "d=:w x= P=", "r-*"},
    {.names = "gzip bzip2 xz zstd", "c|stdout o=:w S|suffix="},

    {.names = "cat", .role = ROLE_CAT},
    {.names = "head tail", "n|lines= c|bytes="},
    {.names = "sort", "o|output=:w k|key= t|field-separator= T= S="},
    {.names = "uniq", "f= s= w=", "rw"},
    {.names = "cut", "d|delimiter= f|fields= c|characters= b|bytes="},
    {.names = "base64 base32", "d|D|decode w|wrap= o|output=:w"},
    {.names = "xxd", "r|revert c= g= l= s= o=", "rw"},
    {.names = "grep egrep fgrep zgrep",
     "e|regexp=:p f|file=:p A|after-context= B|before-context= C|context= m|max-count= d= D= include= exclude= "
     "exclude-dir= exclude-from= r|R|recursive l|files-with-matches L|files-without-match q|quiet|silent c|count",
     "-r*"},
    {.names = "rg ag ack",
     "e|regexp=:p f|file=:p files:p A= B= C= m|max-count= g|glob= iglob= t|type= T|type-not= r|replace= j= M= "
     "ignore= ignore-file= pre= l|files-with-matches q|quiet c|count",
     "-r*"},
    {.names = "sed gsed", "e|expression=:p f|file=:p l= i|in-place?:i n|quiet|silent", "-r*"},
    {.names = "awk gawk mawk nawk",
     "F|field-separator= v|assign= f|file=:p e|source=:p i|include=:i",
     "-r*",
     .flags = CODE_OPERAND},
    {.names = "jq yq", "f|from-file=:p arg= argjson= indent= i|inplace:i", "-r*"},
    {.names = "openssl", "in=:r out=:w keyout=:w key= inkey= pass= config= subj= connect=", "", .flags = SINGLE_DASH},
    {.names = "sqlite", "cmd= init= separator=", "r-*", .flags = SINGLE_DASH},

    {.names = "curl",
     "o|output=:w D|dump-header=:w c|cookie-jar=:w T|upload-file=:r K|config= d|data|data-ascii=:@ data-binary=:@ "
     "data-urlencode=:@ data-raw=:@ json=:@ F|form=:@ H|header=:@ X|request= u|user= A|user-agent= e|referer= "
     "b|cookie= "
     "x|proxy= m|max-time= w|write-out= E|cert= key= cacert= netrc-file= netrc url= retry= connect-timeout= proto= "
     "output-dir=:t r|range= C|continue-at= unix-socket= O|remote-name I|head",
     "",
     .role = ROLE_DOWNLOAD},
    {.names = "wget",
     "O|output-document=:w o|output-file=:w P|directory-prefix=:t i|input-file=:r post-file=:r body-file=:r "
     "post-data=:@ body-data= method= header= U|user-agent= T|timeout= t|tries= user= password= spider:q",
     "",
     .role = ROLE_DOWNLOAD},
    {.names = "sftp mosh", "i= p= o= F= l= J= L= R= D= b= c= E= S= W=", "", .flags = OPTIONS_FIRST},

    {.names = "ssh-keygen", "f= t= b= C= N= P= F= R=", ""},

    {.names = "chmod", "R|recursive reference=:p r:p w:p x:p", "-n*"},
    {.names = "setfacl", "R|recursive m|modify= x|remove= set=", "n*"},
    {.names = "fd fdfind", "e|extension= t|type= E|exclude= d|max-depth= x|exec|X|exec-batch=", "-n*"},
    {.names = "chown chgrp", "R|recursive reference=:p from=", "-n*"},
    {.names = "ls ll dir tree eza exa stat file du df wc mkdir mktemp realpath readlink dirname basename test [ namei "
              "lsattr getfacl chattr sha256sum sha1sum sha512sum shasum md5sum cksum ssh-add ssh-copy-id "
              "keychain lsof fuser mount umount locate virtualenv",
     .operands = "n*"},
    {.names = "true false : sleep exit return man help tr seq date expr kill pkill killall pgrep printenv",
     .operands = ""},
    {.names = "mongo mongosh", "eval= host= port= u|username= p|password=", ""},
    {.names = "crontab", "u= l:q", "r"},
    {.names = "psql", "c|command= d|dbname= f|file=:r h|host= p|port= U|username= v|set= o|output=:w", ""},
    {.names = "mysql mariadb mysqladmin", "e|execute= D|database= h|host= P|port= u|user= p|password? S|socket=", ""},
    {.names = "redis-cli valkey-cli", "h= p= a= n= u= s= user= pass=", ""},
    {0},
};
