# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for cxctl. It takes commands and options from --help.

_cxctl_devices() {
	"$1" list --json | sed -n 's/^ *"\(pci\|rdma_device\|interface\)": "\(.*\)",\?$/\2/p'
}

_cxctl_profiles() {
	local program card

	program=$(realpath "$(type -P "$1")")
	for card in "${program%/*}"/../share/connectx/cards/*.card; do
		[[ ! -e $card ]] || basename "$card" .card
	done
}

_cxctl() {
	local line=${COMP_LINE:0:COMP_POINT} words word command candidate kept
	local candidates=() previous

	# Bash splits a PCI address at its colons, so the words are found anew.
	read -ra words <<<"${line//=/ }"
	[[ $line != *[[:space:]=] ]] || words+=("")
	word=${words[-1]} previous=${words[-2]}
	for candidate in "${words[@]:1:${#words[@]}-2}"; do
		[[ $command || $candidate == -* ]] || command=$candidate
	done

	case $command:$previous:$word in
	:*)
		mapfile -t candidates < <("$1" --help | sed -n 's/^  \([a-z-]*\) .*/\1/p')
		;;
	*:--from-devinfo:* | *:--output:* | *:-o:* | *:--bindings:* | *:--library:*)
		compopt -o default 2>/dev/null
		;;
	*:--wait:* | *:--device:* | *:-d:*) ;;
	"$command:$previous":-*)
		mapfile -t candidates < <("$1" "$command" --help 2>/dev/null |
			sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
		;;
	list:* | restore:*) ;;
	diff:*)
		compopt -o default 2>/dev/null
		mapfile -t candidates < <(_cxctl_devices "$1"; _cxctl_profiles "$1")
		;;
	*)
		mapfile -t candidates < <(_cxctl_devices "$1")
		;;
	esac

	# Bash replaces only what follows the last colon.
	[[ $COMP_WORDBREAKS != *:* ]] || kept=${word%"${word##*:}"}
	COMPREPLY=()
	for candidate in "${candidates[@]}"; do
		[[ $candidate != "$word"* ]] || COMPREPLY+=("${candidate#"$kept"}")
	done
}

complete -F _cxctl cxctl
