from adjudicate.cli import main

main()
