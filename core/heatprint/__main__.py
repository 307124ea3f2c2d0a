from heatprint.cli import main

main(prog_name="heatprint")
