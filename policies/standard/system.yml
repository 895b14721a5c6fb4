policy:
  name: System
  description: Disks, system files, permissions, accounts, services and shutting down.

default_action: allow
policies:
  - name: standard/system
    match: {tool: [exec, write, edit]}
    rules:
      - action: deny
        when:
          command:
            - writes: &disks
                is: [/dev/sd*, /dev/hd*, /dev/vd*, /dev/xvd*, /dev/nvme*, /dev/mmcblk*, /dev/md*, /dev/dm-*, /dev/loop*,
                     /dev/nbd*, /dev/mtd*, /dev/disk*, /dev/rdisk*, /dev/mem, /dev/kmem, /dev/port, /dev/root]
                inside: [/dev/mapper, /dev/disk]
            - program: [mkfs, mkfs.*, mke2fs, mkswap, mkdosfs, mkntfs, newfs*, blkdiscard, shred, wipe]
              operands: ["/dev/*", "$*"]
            - {program: wipefs, any_option: [-a, --all, -o, --offset], without_options: [-n, --no-act]}
            - {program: badblocks, options: -w}
            - {program: hdparm, any_option: [--security-erase, --security-erase-enhanced, --write-sector]}
            - {program: nvme, subcommand: [format, sanitize, delete-ns], operands: "/dev/*"}
            - {program: diskutil, subcommand: [erase*, zeroDisk, randomDisk, secureErase, partitionDisk, reformat, "apfs delete*"]}
        message: This would erase a disk. To try out a file system, make an image file in the project.

      - action: ask
        when:
          command:
            - program: [fdisk, sfdisk, cfdisk, gdisk, sgdisk, parted]
              operands: "/dev/*"
              without_options: [-l, --list, --dump, --json, -p, --print]
              without_text: '^(-\S+ )*/dev/\S+ (unit \S+ )?print( free| all)?$'
            - program: [lvremove, vgremove, pvremove, lvreduce, vgreduce, pvcreate]
              without_options: [--help, --test]
            - {program: [zfs, zpool], subcommand: [destroy, rollback, labelclear], without_options: -n}
            - {program: btrfs, subcommand: ["sub* del*", "dev* remove", "dev* delete"]}
            - {program: cryptsetup, subcommand: [luksFormat, erase, luksErase, luksKillSlot, luksRemoveKey]}
            - {program: mdadm, any_option: [--zero-superblock, --create, --stop, --remove, --fail]}
            - {program: dmsetup, subcommand: [remove, remove_all, wipe_table]}
            - {program: tmutil, subcommand: delete*}
        message: This changes partitions or volumes, and can lose all that is on them. Listing them is fine.

      - action: deny
        when:
          command:
            - deletes:
                inside: &system
                  [/etc/**, /bin/**, /sbin/**, /lib/**, /lib32/**, /lib64/**, /boot/**, /usr/bin/**, /usr/sbin/**,
                   /usr/lib/**, /usr/lib64/**, /usr/libexec/**, /System/**, /private/etc/**]
                is: [/usr, "/usr/[*]", /dev, "/dev/*", /proc, /sys, /Library]
                outside: [/dev/null, "**/__pycache__"]
              without_program: mv
            - writes: {is: [/etc/passwd, /etc/shadow, /etc/group, /etc/gshadow, /etc/ld.so.preload, /proc/sysrq-trigger]}
        message: The machine cannot work without these files. Leave them to its package manager and its owner.

      - action: ask
        when:
          command:
            - writes: &installed
                inside: [/usr, /var/lib, /var/log, /var/spool, /proc/sys, /sys, /Library]
                outside: [., "**/site-packages"]
            - writes: *system
            - deletes: *system
        message: &system_files >-
          This changes the system's own files. Install into the project or a virtual environment instead.
      - action: ask
        when: {path_matches: *system}
        message: *system_files

      - action: ask
        when:
          command:
            - program: &permissions [chmod, chown, chgrp, setfacl, chattr]
              options: -R
              paths: {outside: [., "~", /tmp/*, /var/tmp/*, /private/tmp/*, /var/folders/*]}
            - {program: *permissions, options: -R, paths: {inside: "~", outside: [., ~/.*/*, ~/go/pkg, ~/Library/Caches/*]}}
            - {program: *permissions, paths: *system}
            - {program: *permissions, paths: {is: [/, "/[*]", /usr, /var, /home, /root]}}
            - {program: chmod, operands: [777, "0777", a+rwx, "[ao]+*[rw]*", 666, 644], paths: {is: ["~", "**/.ssh", "**/.ssh/id_*"], outside: "**/*.pub"}}
            - {program: chmod, text: '^(-\S+ )*([ua]*\+[rwx]*s[rwx]*|0?[46][0-7]{3}) '}
            - {program: setcap, operands: "cap_*"}
        message: >-
          This changes who may use files outside the project, or gives a program special rights, and is hard to undo.
          Change the mode of just the files that you need.

      - action: deny
        when:
          command:
            - program: [shutdown, reboot, halt, poweroff]
              without_options: [--help, -c, --show]
            - {program: [init, telinit], subcommand: ["0", "1", "6"]}
            - {program: [systemctl, loginctl], subcommand: [poweroff, reboot, soft-reboot, halt, kexec, suspend, hibernate, rescue, emergency]}
            - {program: kill, text: '^(-s \S+ |-\w+ |-- )+-1$|(^| )1$', without_options: [-l, "-0"]}
            - killall5
        message: This would stop the machine or every program on it. Stop the one process, by its id.
      - action: deny
        when:
          command_regex: '^\s*(?:function\s+)?([\w:.]+)\s*\(\)\s*\{\s*\1\s*\|\s*\1\s*&'
        message: This is a fork bomb, which would hang the machine.

      - action: ask
        when:
          command:
            - program: [useradd, userdel, usermod, adduser, deluser, groupdel, passwd, chpasswd, gpasswd, chsh, visudo, vipw]
              without_options: [--help, -S, --status, --check]
            - {program: dscl, any_option: [-passwd, -create, -delete, -append]}
            - {program: systemctl, subcommand: [stop, disable, mask, kill, isolate], without_options: [--user, --help, --dry-run]}
            - {program: service, subcommand: "* stop"}
            - {program: [iptables, ip6tables], any_option: [-F, --flush, -X, -P, --policy]}
            - {program: [ufw, nft], subcommand: [disable, reset, flush]}
            - {program: [setenforce, csrutil], subcommand: ["0", "[Pp]ermissive", "** disable"]}
            - {program: spctl, any_option: [--master-disable, --global-disable]}
            - {program: [insmod, rmmod], operands: "*"}
            - {program: [apt, apt-get, dnf, yum, zypper], subcommand: [remove, purge, erase], without_options: [--help, -s, --simulate, --dry-run]}
        message: This changes the machine's accounts, services or defences. Tell its owner what is needed.
