#compdef corelanes
# Zsh completion for corelanes. Commands, options, formats and knobs come from its --help.

local line short
local -a subcommands formats knobs specs match mbegin mend
local -A values

for line in ${(f)"$($words[1] --help; $words[1] export --help | sed 1,2d)"}; do
    if [[ $line =~ '^  corelanes ([a-z]+) [-A-Z. ]+  (.*)' ]]; then
        subcommands+=("$match[1]:$match[2]")
    elif [[ $line =~ '^  ([a-z]+) +\.[a-z]+ ' ]]; then
        formats+=($match[1])
    elif [[ $line =~ '^  ([a-z-]+)=' ]]; then
        knobs+=("$match[1]\:value\:")
    fi
done
values=(
    format "($formats)"
    view '(lanes threads compare code stats intervals findings trace locks memory forecast notes)'
    table '(functions lines variables threads cores sharing curve map)'
    legend '(full keys none)'
    against _files
    color-by '(thread function module misses)'
    binaries _directories
    sort '(cpu node running migrations process instructions cpu-time switches cores wait)'
    color '(auto always never)'
    theme '(dark light)'
    schedule "_values -s , schedule recorded synthetic replay\:file\:_files $knobs"
    workload _files
    output _files
    cache-dir _directories
)

for line in ${(f)"$($words[1] ${${(M)words[2]:#(${(~j:|:)subcommands%%:*})}:-view} --help)"}; do
    [[ $line =~ '^  (-., )?--([a-z-]+)( [A-Z][A-Z=:,]*)? +(.*)' ]] || continue
    short=${match[1]%, }
    line="[${match[4]//:/\\:}]${match[3]:+:${${match[3]# }//:/\\:}:${values[$match[2]]:- }}"
    specs+=("*--$match[2]${match[3]:+=}$line" ${short:+"*$short${match[3]:++}$line"})
done

_arguments -s $specs '1: :{_describe command subcommands; _files}' '*:trace:_files'
