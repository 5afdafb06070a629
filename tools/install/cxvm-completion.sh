# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

_cxvm()
{
	local cur prev words cword choices
	_init_completion || return

	if [[ " ${words[*]:0:cword} " == *" -- "* ]]; then
		_filedir
		return
	fi
	case $prev in
	--card) _filedir card; choices=$("$1" --list-cards) ;;
	--driver) choices="connectx stock none" ;;
	--distro) choices="debian12 debian13 testing" ;;
	--share) _filedir -d; return ;;
	--env) choices=$(compgen -e) ;;
	--trace | --fields | --capture) _filedir; return ;;
	*) choices=$("$1" --help | grep -oE '^  --[a-z-]+') ;;
	esac
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$choices" -- "$cur")
} && complete -F _cxvm cxvm
