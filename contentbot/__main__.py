from contentbot.cli import main

main()
