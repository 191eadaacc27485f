from demar.cli import main

main()
